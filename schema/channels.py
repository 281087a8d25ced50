from model import channels as model
from schema.common import Node
from schema.fields import describes, plain


@describes(model.Channel, "A destination that an admin defined.")
class Channel(Node):
    name: str = plain("Unique.")
