"""What every layer needs: argument checks, threads and progress, memory limits and safe writes."""
