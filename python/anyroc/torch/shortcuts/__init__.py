"""Shortcuts from PyTorch's Python functions, such as `linear`, to the library.

Most of a small call's time goes to PyTorch's parser, the dispatcher's layers, views, autocast's casts and a node of autograd
for each of those. A shortcut has none of them: it is a few launches, and in training one node. Any call that it does not
know goes the usual way, through the dispatcher and the operators that we have there.
"""
