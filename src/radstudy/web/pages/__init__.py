"""One file for each page, and for each part that pages share."""
