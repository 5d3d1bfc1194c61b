"""Looking at what a reader made of a file."""

from git_cairn.agents import formats
from git_cairn.sessions import digest
from git_cairn.transcripts.project import Project


def read(path, *roots, agent=None):
    return list(formats.read(str(path), agent, Project(map(str, roots), everything=True)))


def said(conversation, role):
    return [frame.text for frame in conversation.frames if frame.role == role]


def edited(conversation):
    return [line.text for line in digest.list_edited_files(conversation.frames, conversation.cwd)]


def failures(conversation):
    return [frame.command for frame in conversation.frames if frame.failed and frame.command]
