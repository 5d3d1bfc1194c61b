"""The git program: processes, settings, history and objects. It knows nothing of memories."""
