from muralsite.cli import main

main()
