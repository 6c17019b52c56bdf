"""The engine at work for a person: game review, search trees and terminal play."""
