"""Looking at what a reader made of a file."""

from git_cairn.sessions import digest
from git_cairn.sessions.project import Project
from git_cairn.sessions.readers import forms


def read(path, *roots, agent=None):
    return list(forms.read(str(path), agent, Project(map(str, roots), everything=True)))


def said(conversation, role):
    return [frame.text for frame in conversation.frames if frame.role == role]


def edited(conversation):
    return [line.text for line in digest.edited(conversation.frames, conversation.cwd)]


def failures(conversation):
    return [frame.command for frame in conversation.frames if frame.failed and frame.command]
