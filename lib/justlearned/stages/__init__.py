"""The steps of the method, each a function from DataFrames to a DataFrame."""
