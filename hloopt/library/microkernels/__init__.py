"""Register-blocked vector code for the xsmm ops."""
