from deltacore_cli.commands.call import Call, command


@command
def brief(call: Call) -> None:
    """Say what a newcomer should know: instructions, commands and errors."""
