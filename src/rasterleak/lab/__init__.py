"""The jobs that a lab runs, built from the stages."""
