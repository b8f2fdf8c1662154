"""Steps that record the user's choices in the module."""
