"""Attention as loops over strips of rows and blocks of columns, so that no scores are stored."""
