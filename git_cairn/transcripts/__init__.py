"""What every reader of a transcript uses: the recorder that makes frames, and file formats."""
