from . import simulate as simulate
