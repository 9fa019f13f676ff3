harness: claude
