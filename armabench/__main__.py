from armabench.cli.main import main

main()
