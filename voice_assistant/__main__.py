from voice_assistant.app.cli import main

main()
