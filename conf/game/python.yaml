# A class of your own, which runs with no sandbox. See docs/own-game.md.
source: null  # nim.py:Nim, or my_package.games:Nim
args: {}  # for the constructor: game.args.stones=21
