"""A run's tables as files for R, SPSS or a spreadsheet, with a codebook and a methods paragraph."""
