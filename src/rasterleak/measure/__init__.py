"""Alignment, OCR and scores, on arrays. Nothing here restores."""
