from deltacore_cli.commands.call import group

episode = group("List episodes, and read one.")
