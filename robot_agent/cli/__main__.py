"""The command line: python -m robot_agent.cli."""

from robot_agent.cli.main import main

raise SystemExit(main())
