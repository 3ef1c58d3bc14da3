"""The code of the fork server and of the processes that run students' work.

It imports nothing from the rest of `grader`, which holds the answers: `boot.py` is run by path
and loads this folder under another name. So its modules import each other relatively.
"""
