from deltacore_cli.commands.call import Call, command


@command
def fix(call: Call) -> None:
    """Say what resolved an error before."""
