services:
  shop:
    image: shop:1.4 # bumped on each release
    ports:
      - "80:8080"
