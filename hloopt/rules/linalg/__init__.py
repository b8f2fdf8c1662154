"""Static shapes, copies, dead operands and packs of structured ops."""
