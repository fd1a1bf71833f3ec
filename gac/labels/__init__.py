"""Reading labels, splitting them and measuring predictions against them."""
