"""The methods combined, each weighed by how it did on groups that it had not seen."""
