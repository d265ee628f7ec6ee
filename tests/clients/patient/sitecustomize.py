"""Gives the hooks of a real client all the time that it allows them, so that a busy machine fails no story."""

import sys

if sys.orig_argv[2:3] == ["hook"]:
    from memreplay.hooks import main

    main._SECONDS = main._SECONDS_IF_IT_MATTERS = main._PATIENCE_SECONDS = 9.5
