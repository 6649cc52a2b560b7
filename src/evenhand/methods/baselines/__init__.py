"""The methods that the Acmite paper compares itself with."""
