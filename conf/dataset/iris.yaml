bundled: iris
