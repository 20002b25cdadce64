"""Words, stems, numbers, language codes and the language files."""
