from barkup.cli import main

main()
