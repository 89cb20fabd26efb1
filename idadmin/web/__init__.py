"""The dashboard: views that only translate, one module per page."""
