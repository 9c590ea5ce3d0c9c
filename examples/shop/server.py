import json


class Shop:
    def total(self, cart):
        total = 0
        for item in cart:
            total += item.price
        return total

    def count(self, cart):
        total = 0
        for item in cart:
            total += item.quantity
        return total


def port():
    with open("config.json") as file:
        return json.load(file).get("port", 8080)
