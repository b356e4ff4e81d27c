"""Pages and plots, drawn from an assessment alone."""
