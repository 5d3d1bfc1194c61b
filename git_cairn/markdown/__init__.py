"""Reading Markdown and its like: front matter, and sections by heading. Pure."""
