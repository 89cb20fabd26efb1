"""The sample data: the same at every load, but dated back from the moment of loading."""
