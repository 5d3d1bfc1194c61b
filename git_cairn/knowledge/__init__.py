"""The knowledge base: docs, tasks, reasoning, topics, tidying, and several repositories."""
