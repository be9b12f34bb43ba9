name: components
