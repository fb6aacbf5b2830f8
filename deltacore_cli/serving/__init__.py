"""Front ends other than the command line. Each is a thin layer over the facade."""
