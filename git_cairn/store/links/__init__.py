"""Where the work of each commit lives now, and so which records a revision can see."""
