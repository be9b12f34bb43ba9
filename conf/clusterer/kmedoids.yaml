name: kmedoids
