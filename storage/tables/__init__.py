"""The tables that analysts read, all rebuildable from the catalog, the outputs and the models."""
