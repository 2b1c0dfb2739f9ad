"""Reading arrays, frames and labels as the toolkit's views."""
