from tests.drivers.contract import Case
from tests.drivers.pictures import GREYS, card, check_card, shows_card

CASE = Case(lambda: card(GREYS), check_card, shows_card, packets_to_drop=2)
