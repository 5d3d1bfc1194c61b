"""What every reader of a transcript uses: frames, the recorder that makes them, and file formats."""
