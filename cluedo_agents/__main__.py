from cluedo_agents.cli import main

main()
