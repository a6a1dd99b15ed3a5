# One of OpenSpiel's games. See docs/games.md.
name: null  # such as hex
args: {}  # its parameters: game.args.board_size=3
