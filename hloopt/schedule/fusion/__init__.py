"""What the fusion passes share: what a node costs and reads, and how a group is outlined."""
