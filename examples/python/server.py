"""A server on the official Python SDK. mcpwright.json puts it behind the gateway."""

from mcp.server.fastmcp import Context, FastMCP
from mcp.types import ToolAnnotations
from pydantic import BaseModel

server = FastMCP("notes", log_level="WARNING")
notes = {"tea": "龙井 steeps for two minutes."}


class Choice(BaseModel):
    replace: bool


@server.tool(annotations=ToolAnnotations(readOnlyHint=True))
def find(word: str) -> dict[str, str]:
    """Find the notes that hold a word, by title."""
    return {title: text for title, text in notes.items() if word in title or word in text}


@server.tool(annotations=ToolAnnotations(destructiveHint=False))
async def add(title: str, text: str, ctx: Context) -> str:
    """Add a note. If the title is taken, the user is asked."""
    if title in notes:
        answer = await ctx.elicit(f'There is a note "{title}" already.', Choice)
        if answer.action != "accept" or not answer.data.replace:
            return "The earlier note was kept."
    notes[title] = text
    return "Saved."


# It has no annotations, so the gateway takes it for destructive and asks for approval.
@server.tool()
def clear() -> str:
    """Delete every note."""
    notes.clear()
    return "Cleared."


@server.resource("notes://{title}")
def note(title: str) -> str:
    """The text of one note."""
    return notes[title]


if __name__ == "__main__":
    server.run()
